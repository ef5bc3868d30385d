"""The HCAN paper's models: CAN, HCAN, their ablations and the Bi-LSTM."""
