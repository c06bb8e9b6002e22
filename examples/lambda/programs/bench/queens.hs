safe :: Integer -> Integer -> [Integer] -> Bool
safe _ _ [] = True
safe q distance (c : rest) =
  q /= c && q /= c + distance && q + distance /= c && safe q (distance + 1) rest

queens :: Integer -> Integer -> [[Integer]]
queens _ 0 = [[]]
queens size n =
  concatMap (\placed -> map (: placed) (filter (\q -> safe q 1 placed) [1 .. size])) (queens size (n - 1))

main :: IO ()
main = print (length (queens 9 9))
