/** AWS and the provider's waits run this many times faster than the faults and the users' steps. */
export const AWS_SPEED = 10;

export const awsSeconds = (seconds) => (seconds * 1000) / AWS_SPEED;
