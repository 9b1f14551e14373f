"""The compiled steps of the network and of the chase."""
