# A symbol bound at its first use would be looked up inside a trial's timed span, and the pages touched for that would
# count in the trial's peak memory.
target_link_options(assay_core PUBLIC -Wl,-z,now)
