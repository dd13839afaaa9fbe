import { openState } from "../../../engine/state/read";

test.each([
  "postgres://u:hunter2@db/x",
  "postgres://u:ab/hunter2@db/x",
  "postgres://u@srv:hunter2@db/x",
  "postgres://db/x?password=hunter2",
])("--backend %s is refused, and its password is not repeated", async (backend) => {
  const checked = openState({ fleet: { file: "/nowhere/fleet.yaml" }, backend });
  await expect(checked).rejects.toThrow(/^--backend: The backend's URL holds a password(?![^]*hunter2)/);
});
