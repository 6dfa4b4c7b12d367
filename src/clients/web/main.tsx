import "./styles/theme.css";
import "./styles/base.css";
import "./styles/controls.css";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./app.tsx";
import { startAccess } from "./connection/access.ts";
import { listenForInstallOffer } from "./device/install.ts";
import { followTheme } from "./device/theme.ts";
import { guardDoubleTaps } from "./lib/double-tap.ts";
import { followVisualViewport } from "./lib/viewport.ts";

followTheme();
followVisualViewport();
guardDoubleTaps();
listenForInstallOffer();
void startAccess();

const root = document.getElementById("root");
if (!root) throw new Error("index.html has no #root");
createRoot(root).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
