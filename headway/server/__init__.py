"""`headway serve`: the same graph on Aegra's workers, behind a small HTTP interface of Headway's own."""

# A .env must be trusted to give these to a server: they say where its runs go, and who may read them.
SERVER_VARIABLES = ("DATABASE_URL", "REDIS_URL", "HEADWAY_TOKEN")
