import { presentable } from "../../system/sanitise";

test.each([
  "E: Failed to fetch https://apt.example.org/Zx9TokenQ/deb/InRelease  401  Unauthorized",
  "log Get:3 https://apt.example.org/Zx9TokenQ/deb stable InRelease",
  "W: The repository 'https://apt.example.org/deb?key=Zx9TokenQ stable Release' is not signed.",
])("apt's line keeps its host and loses its token: %s", (line) => {
  expect(presentable(line)).toContain("https://apt.example.org/");
  expect(presentable(line)).not.toContain("Zx9TokenQ");
});
