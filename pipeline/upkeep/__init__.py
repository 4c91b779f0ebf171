"""What the user does to a palace between mines. It may call any stage, and no stage calls it."""
