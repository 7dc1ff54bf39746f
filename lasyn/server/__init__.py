"""`lasyn serve`: a JSON API over translators, and its page. Only `limits` is quick to import."""
