"""Subcommands of `lasyn`. Each parses and prints; heavy imports wait until it runs."""
