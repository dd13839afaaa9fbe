export type Group<T> = [T, ...T[]];

/** As `Map.groupBy`, which Node.js 20 lacks. */
export function groupsByKey<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, Group<T>> {
  const groups = new Map<Key, Group<T>>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Items whose keys are equal as JSON, in the order in which each key first comes. */
export function groupedBy<T>(items: Iterable<T>, keyOf: (item: T) => unknown): Group<T>[] {
  return [...groupsByKey(items, (it) => JSON.stringify(keyOf(it))).values()];
}
