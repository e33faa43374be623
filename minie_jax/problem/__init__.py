"""From labelled inputs to the plain arrays that the kernels take."""
