const mostAnswers = 256;

/**
 * A pure function of plain data that answers each question once. A fleet's nodes are mostly equal, so they ask the
 * same few. Every caller gets the same answer, and must not change it.
 */
export function remembered<Question, Answer>(answer: (it: Question) => Answer): (it: Question) => Answer {
  const answers = new Map<string, Answer>();
  return (question) => {
    const key = JSON.stringify(question);
    if (!answers.has(key)) {
      if (answers.size >= mostAnswers) answers.clear();
      answers.set(key, answer(question));
    }
    return answers.get(key) as Answer;
  };
}
