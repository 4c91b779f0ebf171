"""From claims to facts: who is who, what still holds, and how much each matters."""
