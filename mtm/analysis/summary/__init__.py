"""What a run says of its topics beyond their words: volume, bursts, typical posts, diagnostics and labels."""
