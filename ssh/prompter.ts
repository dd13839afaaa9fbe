/** Asks the person at the terminal. A pool without one never prompts. */
export interface Prompter {
  confirm(question: string): Promise<boolean>;
  secret(question: string): Promise<string>;
}

/** The person pressed Ctrl-C or Ctrl-D at a question. It ends the whole command. */
export class PromptCancelled extends Error {
  constructor() {
    super("Interrupted.");
  }
}
