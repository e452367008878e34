"""The measures that EEG papers report, which need many epochs and not just one."""
