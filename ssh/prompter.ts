/** Asks the person at the terminal. A pool without one never prompts. */
export interface Prompter {
  confirm(question: string): Promise<boolean>;
  secret(question: string): Promise<string>;
}
