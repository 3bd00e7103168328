# Mapper: prints each run of ASCII letters, a tab and 1.
{
	n = split($0, words, /[^A-Za-z]+/)
	for (i = 1; i <= n; i++) if (words[i] != "") print words[i] "\t" 1
}
