// Command reins supervises long-running AI agents from the terminal beside them.
package main

func main() {}
