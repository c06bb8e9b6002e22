sieve :: [Integer] -> [Integer]
sieve [] = []
sieve (p : rest) = p : sieve (filter (\n -> n `rem` p /= 0) rest)

main :: IO ()
main = print (head (drop 999 (sieve [2 ..])))
