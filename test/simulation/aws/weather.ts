import { drawFaults } from "../../faults/weather.ts";
import { awsSeconds } from "./timing.ts";

/** What may befall one call. The provider counts on listings that lag by less than three seconds. */
const FAULTS = {
  "AWS delays": (dice) => dice.percent(10) && { delayMs: dice.below(awsSeconds(2)) },
  "AWS throttling": (dice) => dice.percent(5) && { refusal: "RequestLimitExceeded" },
  "AWS server errors": (dice) => dice.percent(2) && { refusal: "InternalError" },
  "AWS lost replies": (dice) => dice.percent(4) && { dropReply: true },
  "AWS stale reads": (dice) => dice.percent(50) && { lagMs: dice.below(awsSeconds(2.5)) },
};

export const AWS_WEATHER = Object.keys(FAULTS);

export const awsForecast = (dice, weather) => drawFaults(FAULTS, dice, weather);
