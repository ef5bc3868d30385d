"""GAS, the gloss-augmented memory network that HCAN is compared with."""
