"""Getting bytes and pages from the network, safely."""
