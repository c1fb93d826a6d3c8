// Package archdb holds archc's facts about GPUs and the software around them, and answers questions from them, above
// all whether an image runs on a GPU with a driver. It does no I/O.
//
// The facts are the TOML tables in data/, and each row names its source. To add a GPU, add its name to products.toml;
// no Go changes. Only a GPU of a new architecture also needs a row in architectures.toml.
//
//	products.toml       GPUs and boards, by the names that they are sold under
//	architectures.toml  compute capabilities, the toolkits that build each, and how projects name them
//	toolkits.toml       CUDA versions, with their drivers and PTX versions
//	jetpacks.toml       the releases that hold a Jetson's driver
//	software.toml       libraries and kernels whose device code is judged in a way of its own
//	libraries.toml      who supplies each library that CUDA code links, and in which package
//	torch.toml          PyTorch's indexes, and what its releases ask of a compiler
//	python.toml         other Python packages
//	sources.toml        what each key of a source stands for
package archdb
