"""The assembler that byte-addressed machines share."""
