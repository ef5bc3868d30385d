"""The multi-task Bi-LSTM, which HCAN is compared with."""
