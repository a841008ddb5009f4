"""Tweets that a page reports without a link: finding the reports, and the tweet that each one means."""
