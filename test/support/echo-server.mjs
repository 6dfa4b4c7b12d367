// A dev server that says what it was sent, over HTTP and WebSocket. Its port is its argument, or PORT.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { WebSocketServer } from "ws";

const port = Number(process.argv[2] ?? process.env.PORT);
const server = createServer((request, response) => {
  const { url, headers } = request;
  if (url === "/away") {
    const cookies = ["own=1; Domain=localhost", "codetap-preview-1=forged"];
    const sent = { location: `http://localhost:${port}/there`, "set-cookie": cookies };
    return void response.writeHead(302, { ...sent, "strict-transport-security": "max-age=9" }).end();
  }
  void text(request).then((body) => response.end(JSON.stringify({ url, headers, length: body.length })));
});
new WebSocketServer({ server }).on("connection", (socket) => socket.on("message", (data) => socket.send(data)));
server.listen(port, "127.0.0.1", () => console.log(`Listening on ${port}`));
