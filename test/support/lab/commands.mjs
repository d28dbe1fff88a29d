/** Runs the commands that a `Program` sends, until that is gone. */
export function serveCommands(commands) {
  process.on("message", ({ id, command, args }) => {
    Promise.resolve()
      .then(() => commands[command](...args))
      .then(
        (result) => process.send({ id, result }),
        (error) => process.send({ id, error: error.message }),
      );
  });
  process.on("disconnect", () => process.exit());
}
