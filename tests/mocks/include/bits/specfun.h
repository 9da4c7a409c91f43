/* Replaces libstdc++'s mathematical special functions, which no test calls. nvcc includes them in
 * every CUDA file, and spends a quarter of a small file's compile time on them. */
