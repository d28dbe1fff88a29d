import koffi from "koffi";
import { ERRNO } from "./libc.ts";

export const STILL_CONNECTING = [-ERRNO.EINPROGRESS, -ERRNO.EALREADY];

export function whenWritable(fd: number, timeoutMs: number): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      poll.close();
      resolve();
    };
    const poll = koffi.node.poll(fd, { writable: true }, finish);
    const timer = setTimeout(finish, timeoutMs);
  });
}
