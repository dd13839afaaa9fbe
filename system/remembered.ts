const mostAnswers = 256;

/**
 * Memoises a pure function of plain data. Most nodes of a fleet are equal, so the same arguments recur. Callers share
 * the result, and must not change it.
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
