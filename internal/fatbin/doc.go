// Package fatbin finds the device code in a file: its containers, and the images in each. It walks headers only; a
// payload is read when a caller asks what is in it. It knows no policy, and never trusts a size.
//
// Read is the way in. elf.go and pe.go list a file's sections, search.go finds the containers in them, headers.go
// reads their headers, and cubin.go and ptx.go read one image. write.go makes new containers.
package fatbin
