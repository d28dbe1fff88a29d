// Runs the fake in a process of its own, at AWS's pace, on the port that is given.

import { FakeLattice } from "./fake.ts";

await new FakeLattice().start(Number(process.argv[2]));
console.log("listening");
