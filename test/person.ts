import type { Prompter } from "../ssh/prompter";

/** Someone at a terminal, who gives these answers in turn. The questions are kept. */
export function person(...answers: (string | boolean)[]): Prompter & { questions: string[] } {
  const questions: string[] = [];
  const answer = (question: string) => answers[questions.push(question) - 1];
  return {
    questions,
    confirm: async (it) => answer(it) === true,
    secret: async (it) => String(answer(it)),
  };
}
