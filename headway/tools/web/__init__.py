"""Fetches pages and API responses, under the rules on addresses, sites, robots.txt and caching."""
