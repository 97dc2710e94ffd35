"""`headway serve`: the same graph on Aegra's workers, behind a small HTTP interface of Headway's own."""
