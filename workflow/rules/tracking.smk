# Li & Nara 2007: the networks, their dynamics and the chases.
