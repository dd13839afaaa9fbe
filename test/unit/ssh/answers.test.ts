import fc from "fast-check";
import { sshAsks } from "../../../ssh/login/answers";

const unknownHost = (fingerprint: string) =>
  `The authenticity of host '[n]:2 ([10.0.0.1]:2)' can't be established.\nED25519 key fingerprint ${fingerprint}\nAre you sure you want to continue connecting (yes/no/[fingerprint])? `;

test.each([
  ["me@n's password: ", { kind: "password", login: "me@n" }],
  ["Enter me@n's old password: ", { kind: "new-password" }],
  ["(me@n) Password: ", { kind: "password", login: "me@n" }],
  ["(me@n) Current password: ", { kind: "new-password" }],
  ["(me@n) One-time password (OATH) for `me': ", { kind: "code" }],
  ["Enter passphrase for key '/home/me/it's': ", { kind: "passphrase", file: "/home/me/it's" }],
  ["Enter PIN for ED25519-SK key /home/me/key: ", { kind: "other" }],
  [unknownHost("is SHA256:a+b."), { kind: "host-key", host: "[n]:2", key: "ED25519 SHA256:a+b" }],
  [unknownHost("is: SHA256:a+b"), { kind: "host-key", host: "[n]:2", key: "ED25519 SHA256:a+b" }],
])("%j is understood", (prompt, asked) => expect(sshAsks(prompt)).toMatchObject(asked));

test("nothing that a server asks passes for a question of ssh's own, or for another host's", () => {
  const pieces = fc.constantFrom(
    "Enter passphrase for key 'k': ",
    unknownHost("is SHA256:a."),
    "you@gate's password: ",
    "(you@gate) ",
    ")",
    "\n",
    "\r",
  );
  fc.assert(
    fc.property(fc.array(fc.oneof(pieces, fc.string())), (words) => {
      expect(sshAsks(`(me@n) ${words.join("")}`)).toMatchObject({
        kind: expect.stringMatching(/^(password|new-password|code)$/),
        login: "me@n",
      });
    }),
    { seed: 13 },
  );
});
