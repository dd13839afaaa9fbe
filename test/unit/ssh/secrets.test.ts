import { Prompts } from "../../../ssh/login/prompts";
import { Secrets } from "../../../ssh/login/secrets";
import { person } from "../../person";

const need = (id: string, sharing = "Share?") => ({
  id,
  given: [],
  describe: async () => ({ question: id, sharing }),
});
const asking = (secret: (question: string) => Promise<string>) =>
  new Prompts({ secret, confirm: async () => false });

test.each([
  [true, ["typed", "typed", "typed"], ["a", "Share?"]],
  [false, ["typed", "second", "third"], ["a", "Share?", "b", "c"]],
])("nodes that want a secret at once share it only after a yes: %s", async (consent, values, questions) => {
  const prompter = person("typed", consent, "second", "third");
  const secrets = new Secrets(new Prompts(prompter));
  expect(await Promise.all(["a", "b", "c"].map((id) => secrets.guesses(need(id)).next()))).toEqual(values);
  expect(prompter.questions).toEqual(questions);
});

test("a yes holds for its own group only", async () => {
  const secrets = new Secrets(new Prompts(person("typed", true, "other")));
  const values = [];
  for (const it of [need("a"), need("b"), need("c", "Share another?")])
    values.push(await secrets.guesses(it).next());
  expect(values).toEqual(["typed", "typed", "other"]);
});

test("asks three times at most, and keeps nothing that was refused", async () => {
  let count = 0;
  const secrets = new Secrets(asking(async () => `wrong${++count}`));
  const guesses = secrets.guesses({ ...need("a"), given: ["given"] });
  const tried = [];
  for (let it = await guesses.next(); it !== undefined; it = await guesses.next()) tried.push(it);
  expect(tried).toEqual(["given", "wrong1", "wrong2", "wrong3"]);
  expect(secrets.typed("a")).toBeUndefined();
});

test("an interrupted prompt is the last", async () => {
  const secret = jest.fn(() => Promise.reject(new Error("interrupted")));
  const secrets = new Secrets(asking(secret));
  const results = await Promise.allSettled(["a", "b"].map((id) => secrets.guesses(need(id)).next()));
  expect(results.map((it) => it.status)).toEqual(["rejected", "rejected"]);
  expect(secret).toHaveBeenCalledTimes(1);
});

test("time at a prompt does not count", async () => {
  jest.useFakeTimers();
  const expired = jest.fn();
  const prompts = asking(async () => "");
  prompts.after(1000, expired);
  jest.advanceTimersByTime(600);
  await prompts.inTurn(async () => jest.advanceTimersByTime(60_000));
  jest.advanceTimersByTime(399);
  expect(expired).not.toHaveBeenCalled();
  jest.advanceTimersByTime(1);
  expect(expired).toHaveBeenCalledTimes(1);
  jest.useRealTimers();
});
