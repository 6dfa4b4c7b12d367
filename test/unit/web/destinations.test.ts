import { expect, test } from "vitest";
import { destinationOf, destinationOfCode, MENTIONED } from "../../../src/clients/web/lib/destinations.ts";

test.each([
  ["src/cart.ts:12", { kind: "file", name: "src/cart.ts", line: 12 }],
  ["main.ts:3:14", { kind: "file", name: "main.ts", line: 3 }],
  ["/home/a/my%20shop/a.ts#L7-L9", { kind: "file", name: "/home/a/my shop/a.ts", line: 7 }],
  ["file:///shop/README.md#usage", { kind: "file", name: "/shop/README.md" }],
  ["http://localhost:5173/cart?a=1#b", { kind: "server", port: 5173, page: "/cart?a=1#b" }],
  ["127.0.0.1:3000", { kind: "server", port: 3000, page: "/" }],
  ["http://[::1]:8080//other.example", { kind: "server", port: 8080, page: "/other.example" }],
  ["http://localhost.example.com:5173", { kind: "outside", url: "http://localhost.example.com:5173" }],
  [".env.example:2", { kind: "file", name: ".env.example", line: 2 }],
  ["javascript:alert(1)", undefined],
  ["data:text/html,a", undefined],
  ["//example.com/a.png", undefined],
  ["example.com:8080", undefined],
  ["#heading", undefined],
])("%s leads to %j", (address, destination) => expect(destinationOf(address)).toEqual(destination));

test("running text gives its places and servers, and no time, version or address", () => {
  const text = "See app/[id]/page.tsx:4, (résumé.md:1-3) and localhost:3000/a. At 10:30, v1.2:3 went to 10.0.0.1:80.";
  expect(text.match(MENTIONED)).toEqual(["app/[id]/page.tsx:4", "résumé.md:1-3", "localhost:3000/a"]);
});

test("a router's folders and files are taken whole", () => {
  const text = "In app/(shop)/page.tsx:4 and (routes/$id.tsx:7), as in render(main.ts:2).";
  expect(text.match(MENTIONED)).toEqual(["app/(shop)/page.tsx:4", "routes/$id.tsx:7", "main.ts:2"]);
});

test("a piece of code is a link only if all of it is a path with a folder or a line", () => {
  const codes = [
    "src/a.ts",
    "a.ts:2",
    "http://localhost:1",
    "console.log",
    "cat src/a.ts",
    "a/b",
    "https://example.com/a.js",
  ];
  expect(codes.filter(destinationOfCode)).toEqual(["src/a.ts", "a.ts:2", "http://localhost:1"]);
});
