"""The hooks that every assistant shares. Nothing heavy may load here."""
