"""The figures of an answer that nobody gave the model: neither a tool, nor the user, nor an editor."""
