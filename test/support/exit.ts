// Mocha gives a finished worker a second before SIGTERM, which would cut short the removal of its folders and database.
process.on("SIGTERM", () => process.exit(143));
