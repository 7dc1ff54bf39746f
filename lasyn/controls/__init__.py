"""Changing a translation as asked, and no more: named controls, terms and variants."""
