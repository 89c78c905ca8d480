def findings(results):
    """What two runs of a spec with made-up values must agree on. The causes come from real system counters."""
    return (results["complete"], results["summaries"], results["geomeans"],
            [{**comparison, "causes": None} for comparison in results["comparisons"]])
