package statement

// StartsLikeQuery reports whether SQL of any dialect begins as a query does.
func StartsLikeQuery(sql string) bool { return (&scanner{rest: sql}).at(queryStarts...) }
