"""The page, its JSON API, and the guard that both HTTP servers stand behind."""
