"""Loopback stand-ins for the services that Headway talks to."""
