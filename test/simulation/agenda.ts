const isBefore = (a, b) => a.time < b.time || (a.time === b.time && a.order < b.order);

/** A binary heap of tasks, by time and then by order of arrival. */
export class Agenda {
  #heap = [];
  #added = 0;

  add(task) {
    const heap = this.#heap;
    task.order = this.#added++;
    let at = heap.length;
    for (; at > 0 && isBefore(task, heap[(at - 1) >> 1]); at = (at - 1) >> 1) heap[at] = heap[(at - 1) >> 1];
    heap[at] = task;
    return task;
  }

  take() {
    const heap = this.#heap;
    const [first, last] = [heap[0], heap.pop()];
    if (first === last) return first;
    let at = 0;
    for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
      if (child + 1 < heap.length && isBefore(heap[child + 1], heap[child])) child++;
      if (!isBefore(heap[child], last)) break;
      heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
  }
}
