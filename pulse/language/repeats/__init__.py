"""A *repeat* is the rule by which a reminder comes again. Each time that it comes is a *round*."""
