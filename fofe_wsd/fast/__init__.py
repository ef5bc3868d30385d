"""The fast model: FOFE codes under the gloss head, taught by the accurate model."""
